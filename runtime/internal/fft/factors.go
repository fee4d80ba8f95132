package fft

import "slices"

// primes returns the prime factors of n in rising order.
func primes(n int) []int {
	var found []int
	for p := 2; p*p <= n; p++ {
		for ; n%p == 0; n /= p {
			found = append(found, p)
		}
	}
	if n > 1 {
		found = append(found, n)
	}
	return found
}

func largestPrime(n int) int { return slices.Max(append(primes(n), 1)) }

// divisors returns those of n from 2 to most, in rising order.
func divisors(n, most int) []int {
	var found []int
	for d := 2; d <= min(n, most); d++ {
		if n%d == 0 {
			found = append(found, d)
		}
	}
	return found
}

// radices splits n into the fewest factors that are prime or at most the limit, and among those the most even.
// The greatest comes first.
func radices(n, limit int) []int {
	if n == 1 {
		return []int{1}
	}
	var search func(n, most, count int) []int
	search = func(n, most, count int) []int {
		if count == 0 {
			if n == 1 {
				return []int{}
			}
			return nil
		}
		for _, radix := range divisors(n, most) {
			if radix > limit && largestPrime(radix) != radix {
				continue
			}
			if rest := search(n/radix, radix, count-1); rest != nil {
				return append([]int{radix}, rest...)
			}
		}
		return nil
	}
	for count := 1; ; count++ {
		if found := search(n, max(limit, largestPrime(n)), count); found != nil {
			return found
		}
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
