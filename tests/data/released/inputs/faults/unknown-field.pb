
	
xNoOpx