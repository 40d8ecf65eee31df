"""Works out the mistakes to make at each edited place, to test whether the runs would have shown one."""
