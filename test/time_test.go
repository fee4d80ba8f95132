package test

import "testing"

func TestATimeComesBackFromItsDateWhenTheClocksGoBack(t *testing.T) {
	t.Parallel()
	runSource(t, []string{"TZ=Europe/Berlin"}, `
		local seasons = {}
		for time = 1729980000, 1729998000, 1800 do
			local date = os.date("*t", time)
			seasons[date.isdst] = true
			assert(os.time(date) == time)
		end
		assert(seasons[true] and seasons[false])`).expect(t, 0)
}
