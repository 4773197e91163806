{{ bronze('order') }}
