package jsonata

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

func addNumbers(l library) {
	l.add("number", "nsb-!", func(_ *evaluator, a arguments) datum { return toNumber(a[0]) })
	for name, f := range map[string]func(float64) float64{"abs": math.Abs, "floor": math.Floor, "ceil": math.Ceil, "sqrt": math.Sqrt} {
		l.add(name, "n-!", func(_ *evaluator, a arguments) datum { return finite(f(a.number(0, 0))) })
	}
	l.add("round", "n-! n?", func(_ *evaluator, a arguments) datum { return round(a.number(0, 0), a.whole(1, 0)) })
	l.add("power", "n-! n", func(_ *evaluator, a arguments) datum { return finite(math.Pow(a.number(0, 0), a.number(1, 0))) })
	l.add("sum", "a!", func(e *evaluator, a arguments) datum { return sum(listOf[float64](e, a.items(0))) })
	for name, f := range map[string]func([]float64) float64{
		"max": slices.Max[[]float64], "min": slices.Min[[]float64], "average": func(all []float64) float64 { return sum(all) / float64(len(all)) },
	} {
		l.add(name, "a!", func(e *evaluator, a arguments) datum {
			if len(a.items(0)) == 0 {
				return nil
			}
			return f(listOf[float64](e, a.items(0)))
		})
	}
	l.add("formatBase", "n-! n?", func(_ *evaluator, a arguments) datum {
		base := a.whole(1, 10)
		if base < 2 || base > 36 {
			fail("the radix of $formatBase must be from 2 to 36")
		}
		return strconv.FormatInt(int64(round(a.number(0, 0), 0)), base)
	})
	l.add("formatNumber", "n-! s", func(_ *evaluator, a arguments) datum { return formatDecimal(a.number(0, 0), a.text(1)) })
	l.add("formatInteger", "n-! s", func(_ *evaluator, a arguments) datum {
		return formatDecimal(math.Floor(a.number(0, 0)), digitsOnly(a.text(1)))
	})
	l.add("parseInteger", "s-! s", func(_ *evaluator, a arguments) datum {
		digitsOnly(a.text(1))
		return toNumber(strings.ReplaceAll(a.text(0), ",", ""))
	})
}

func digitsOnly(picture string) string {
	if strings.Trim(picture, digits+"#,") != "" {
		fail("formwork does not implement the picture %q, only those of digits", picture)
	}
	return picture
}

func sum(numbers []float64) (total float64) {
	for _, number := range numbers {
		total += number
	}
	return finite(total)
}

func toNumber(d datum) datum {
	switch d := d.(type) {
	case bool:
		if d {
			return 1.0
		}
		return 0.0
	case string:
		if number, err := strconv.ParseFloat(d, 64); err == nil && strings.Trim(d, digits+"-+.eE") == "" && d[0] != '+' && d[0] != '.' {
			return number
		}
		if whole, err := strconv.ParseUint(d, 0, 64); err == nil && !strings.Contains(d, "_") {
			return float64(whole)
		}
		fail("%q is not a number", d)
	}
	return d
}

// round goes to the even neighbour from halfway. It moves the point in the decimal text, where a multiplication would be inexact.
func round(number float64, places int) float64 {
	shift := func(number float64, by int) float64 {
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(finite(number), 'e', -1, 64), "e")
		power, _ := strconv.Atoi(exponent)
		shifted, _ := strconv.ParseFloat(mantissa+"e"+strconv.Itoa(power+by), 64)
		return shifted
	}
	return finite(shift(math.RoundToEven(shift(number, places)), -places))
}

// formatDecimal writes a number by one of XPath's pictures, such as #,##0.00.
func formatDecimal(number float64, picture string) string {
	positive, negative, hasNegative := strings.Cut(picture, ";")
	if picture = positive; number < 0 && hasNegative {
		picture = negative
	} else if number < 0 {
		picture = "-" + positive
	}
	first, last := strings.IndexAny(picture, digits+"#.,"), strings.LastIndexAny(picture, digits+"#.,")
	if first < 0 || strings.Trim(picture[first:last+1], digits+"#.,") != "" {
		fail("formwork does not implement the picture %q, only those of digits, #, commas and a point", positive)
	}
	if strings.Contains(picture, "%") {
		number *= 100
	} else if strings.Contains(picture, "‰") {
		number *= 1000
	}
	wholePicture, fractionPicture, _ := strings.Cut(picture[first:last+1], ".")
	required := func(picture string) int {
		return len(picture) - strings.Count(picture, "#") - strings.Count(picture, ",")
	}
	places := len(fractionPicture) - strings.Count(fractionPicture, ",")
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(round(math.Abs(number), places), 'f', places, 64), ".")
	fraction = fraction[:max(len(strings.TrimRight(fraction, "0")), required(fractionPicture))]
	if whole == "0" && fraction != "" {
		whole = ""
	}
	whole = strings.Repeat("0", max(required(wholePicture)-len(whole), 0)) + whole
	text := []byte(picture[:first])
	comma := strings.LastIndexByte(wholePicture, ',')
	for i, size := 0, len(wholePicture)-comma-1; i < len(whole); i++ {
		if i > 0 && comma >= 0 && size > 0 && (len(whole)-i)%size == 0 {
			text = append(text, ',')
		}
		text = append(text, whole[i])
	}
	return string(text) + strings.TrimSuffix("."+fraction, ".") + picture[last+1:]
}
