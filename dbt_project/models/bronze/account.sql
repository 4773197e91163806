{{ bronze('account') }}
