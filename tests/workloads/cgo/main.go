// Go calls C, which calls Go again.
package main

/*
void in_go_again(void);

static __attribute__((noipa)) void c_leaf(void)
{
    for (volatile int i = 0; i < 300000; i++)
        ;
}

static __attribute__((noipa)) int in_c(void)
{
    c_leaf();
    in_go_again();
    return 1;
}
*/
import "C"
import "time"

var sink int

//go:noinline
func goLeaf() {
	for i := 0; i < 300000; i++ {
		sink += i
	}
}

//export in_go_again
func in_go_again() {
	goLeaf()
}

//go:noinline
func callC() {
	C.in_c()
}

func main() {
	for start := time.Now(); time.Since(start) < 600*time.Millisecond; {
		callC()
	}
}
