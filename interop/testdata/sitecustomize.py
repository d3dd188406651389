"""Python runs this at each start. The tests start the AWS CLI some hundreds of
times, and it would spend a fifth of its short life looking for garbage."""

import atexit
import gc

gc.disable()
atexit.register(gc.freeze)  # or there is a last collection at exit
