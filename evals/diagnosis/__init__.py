"""From a case's record, through what a reader made of it, to the stage and the cause."""
