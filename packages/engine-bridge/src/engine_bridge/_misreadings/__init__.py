"""Valid calls that the engine reads otherwise than their author meant, one module a kind."""
