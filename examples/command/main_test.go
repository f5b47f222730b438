package main

func Example() {
	main()
	// Output:
	// HELLO!!
	// shout: missing: No such file or directory
	// WORLD!!
}
