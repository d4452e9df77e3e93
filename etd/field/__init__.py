"""Visit plans, outcomes and feeder balance."""
