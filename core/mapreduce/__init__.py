"""Jobs: their script form, planning, running and output."""
