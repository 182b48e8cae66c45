module {...}
