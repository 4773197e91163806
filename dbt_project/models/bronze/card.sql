{{ bronze('card') }}
