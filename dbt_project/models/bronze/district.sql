{{ bronze('district') }}
