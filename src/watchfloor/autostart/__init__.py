"""The files that keep a program running from login. Each system has a module, and none of them does any I/O."""
