{{ bronze('trans') }}
