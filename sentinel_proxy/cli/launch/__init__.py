"""What `run`, `serve`, `certs` and `doctor` are made of.

options      the arguments that they share, and mitmproxy's options from them
trust        the roots that the guard and the agent trust, and the variables that name them
environment  what the agent is given, and what it is not
guards       the guards that are running
sidecar      the guard as a process that lives as long as `run`
foreground   the agent as a process that has the terminal and the signals
summary      what a run's log entries add up to
jail         the sandbox, seen from outside; `warden` is its first process, and `relay` its way out
"""
