"""What each rule does. A module has its rule's name and a function `run(job)`."""
