"""What a JavaScript function provably does."""
