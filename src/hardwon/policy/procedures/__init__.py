"""How jobs get done: traces of calls, the transitions between their steps, and the routines that recur."""
