package scalar

// Go's math functions differ from C's in the last digits: it has log10(1000)
// below 3 and 10^308 wrong. Lua calls the C library, and so does this file.

/*
#cgo linux LDFLAGS: -lm
#include <math.h>
#include <time.h>
*/
import "C"

// Power is C's pow.
func Power(x, y float64) float64 { return float64(C.pow(C.double(x), C.double(y))) }

// Atan2 is C's atan2.
func Atan2(y, x float64) float64 { return float64(C.atan2(C.double(y), C.double(x))) }

// Fmod is C's fmod.
func Fmod(x, y float64) float64 { return float64(C.fmod(C.double(x), C.double(y))) }

// Acos is C's acos.
func Acos(x float64) float64 { return float64(C.acos(C.double(x))) }

// Asin is C's asin.
func Asin(x float64) float64 { return float64(C.asin(C.double(x))) }

// Atan is C's atan.
func Atan(x float64) float64 { return float64(C.atan(C.double(x))) }

// Cos is C's cos.
func Cos(x float64) float64 { return float64(C.cos(C.double(x))) }

// Cosh is C's cosh.
func Cosh(x float64) float64 { return float64(C.cosh(C.double(x))) }

// Exp is C's exp.
func Exp(x float64) float64 { return float64(C.exp(C.double(x))) }

// Log is C's log.
func Log(x float64) float64 { return float64(C.log(C.double(x))) }

// Log2 is C's log2.
func Log2(x float64) float64 { return float64(C.log2(C.double(x))) }

// Log10 is C's log10.
func Log10(x float64) float64 { return float64(C.log10(C.double(x))) }

// Sin is C's sin.
func Sin(x float64) float64 { return float64(C.sin(C.double(x))) }

// Sinh is C's sinh.
func Sinh(x float64) float64 { return float64(C.sinh(C.double(x))) }

// Tan is C's tan.
func Tan(x float64) float64 { return float64(C.tan(C.double(x))) }

// Tanh is C's tanh.
func Tanh(x float64) float64 { return float64(C.tanh(C.double(x))) }

// ProcessorSeconds is C's clock.
func ProcessorSeconds() float64 { return float64(C.clock()) / C.CLOCKS_PER_SEC }
