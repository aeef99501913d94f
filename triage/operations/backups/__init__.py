"""One file that holds a whole instance, and opens in either mode and in every later release."""
