"""Tables of text: decode them, find their layout, and let pandas parse them. Workbooks take the same way."""
