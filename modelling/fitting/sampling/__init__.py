"""From a model and a trial to checked draws."""
