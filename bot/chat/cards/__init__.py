"""The messages that show a case. They are drawn afresh from its state after every tap."""
