package policy

// CBorrows takes a C function to keep nothing of the memory that it is given, unless its
// source, its name or a destructor among its parameters says otherwise.
//
//	C.puts(C.CString(s)) // a leak
var CBorrows = accuses("c-borrows", "the C function does not take it over")
