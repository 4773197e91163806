{{ bronze('client') }}
