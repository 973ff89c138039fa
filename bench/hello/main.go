// Hello is the Go program that only prints, against which start-up is measured.
package main

import "fmt"

func main() { fmt.Println(`{"result": 2}`) }
