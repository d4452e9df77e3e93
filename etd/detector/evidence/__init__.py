"""What accounts and events say of a meter, with or without labels.

Meters enter with their attributes, dated facts, events and inspections. Signs leave: findings
with a name, a sentence for the crew, and a weight that moves the meter's log odds.

`outages` tells a shared power cut from a loss of power at one meter. `record` hides the readings
that say nothing of today's customer, and measures drops at given dates. `accounts` and `events`
find the signs, and `weights` states what each is worth and learns that again from labels.
"""
