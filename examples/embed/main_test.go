package main

func Example() {
	main()
	// Output: 750 cents in all; tea is dearest
}
