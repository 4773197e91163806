{{ bronze('loan') }}
