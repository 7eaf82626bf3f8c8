"""The Trials page: how the effect differs between trials or centres."""
