{{ bronze('disp') }}
