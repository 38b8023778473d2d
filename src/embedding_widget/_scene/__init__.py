"""What is shown: colours, row details and the wire format."""
