package instrument

import "encoding/binary"

// The words of the parameter buffer, which is an array of uvec4.
const (
	paramBaseGroup  = 0
	paramDispatch   = 3
	paramGroupCount = 4
	paramTwo        = 7 // a 2 that no compiler can foresee
	paramTraced     = 8
	paramWindows    = 12
)

// The words of the report buffer.
const (
	wordCutDispatch = iota // 1 + the first dispatch whose loops the driver ended
	wordPrinted            // words reserved by prints; may pass printWords
	wordDroppedLow
	wordDroppedHigh
	wordFaultCount   // of the records that are filled
	wordFaultSites   // for each kind of fault, 1 + the site of the first one
	wordFaultRecords = wordFaultSites + int(faultKinds)
	wordPrints       = wordFaultRecords + int(faultKinds)*faultRecordWords
)

// The words of the record that each kind of fault has.
const (
	faultOrder       = 0 // how many records were filled before this one
	faultDispatch    = 1
	faultInvocation  = 2
	faultValues      = 5
	maxFaultValues   = 24
	faultRecordWords = faultValues + maxFaultValues
)

// faultRecord returns the word at which the record for a kind of fault starts.
func faultRecord(kind faultKind) int { return wordFaultRecords + int(kind)*faultRecordWords }

// A print is a record: its site and length in one word, the dispatch, and then its values. Every record
// that starts within printWords is written whole, so the stale words after it are never read.
const (
	recordHeading  = 2
	recordLenBits  = 8
	maxRecordWords = 1<<recordLenBits - 1
	printWords     = ReportBytes/4 - wordPrints - maxRecordWords
)

const (
	// ReportBytes is the size of the storage buffer on Shader.ReportBinding, which all kernels may share.
	ReportBytes = 256 << 10
	// ReportHeaderBytes at the start of a report are zero while it holds nothing; zeroing them empties it.
	ReportHeaderBytes = 4 * wordFaultRecords
)

// Params is what an instrumented shader is told about one dispatch.
type Params struct {
	BaseGroup  [3]uint32 // where this part of a split dispatch starts
	GroupCount [3]uint32 // of the whole of a split dispatch
	Dispatch   uint32    // comes back in the report; any number but the largest
	Traced     [3]uint32 // the gl_GlobalInvocationID of the thread to trace
	Windows    []Window
}

// ParamsBytes returns the size of the uniform buffer on ParamsBinding.
func (k *Shader) ParamsBytes() int { return 4*paramWindows + 16*k.windows }

// AppendParams appends the contents of that buffer.
func (k *Shader) AppendParams(data []byte, p Params) []byte {
	var words [paramWindows]uint32
	copy(words[paramBaseGroup:], p.BaseGroup[:])
	copy(words[paramGroupCount:], p.GroupCount[:])
	copy(words[paramTraced:], p.Traced[:])
	words[paramDispatch], words[paramTwo] = p.Dispatch, 2
	data = appendWords(data, words[:]...)
	for _, w := range p.Windows {
		data = appendWords(data, w.Start, w.End, w.firstWord, w.skew)
	}
	return data
}

func appendWords(data []byte, words ...uint32) []byte {
	for _, word := range words {
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	return data
}

// Report is what shaders have said since the report buffer was emptied.
type Report struct {
	Lines   []string // one for each print, without a final newline
	Dropped int      // prints that found no room
	Fault   *Fault   // the first one, or nil
}

// Fault is a failed assertion, a failed check, or a loop that the driver ended.
type Fault struct {
	Dispatch uint32
	Message  string
}

type reportWords []byte

// at is 0 past the end.
func (w reportWords) at(i int) uint32 {
	if 4*i+4 > len(w) {
		return 0
	}
	return binary.LittleEndian.Uint32(w[4*i:])
}

func (w reportWords) slice(start, n int) []uint32 {
	words := make([]uint32, n)
	for i := range words {
		words[i] = w.at(start + i)
	}
	return words
}

// DecodeReport reads a report buffer. kernelOf gives the shader that ran with a Params.Dispatch, or nil.
func DecodeReport(data []byte, kernelOf func(dispatch uint32) *Shader) Report {
	w := reportWords(data)
	report := Report{
		Dropped: int(uint64(w.at(wordDroppedHigh)&(1<<30-1))<<32 | uint64(w.at(wordDroppedLow))),
		Fault:   w.fault(kernelOf),
	}
	for at, end := wordPrints, wordPrints+int(min(w.at(wordPrinted), uint32(printWords))); at < end; {
		site, n := int(w.at(at)>>recordLenBits), int(w.at(at)&maxRecordWords)
		if n < recordHeading {
			break
		}
		if k := kernelOf(w.at(at + 1)); k != nil && site < len(k.prints) {
			report.Lines = append(report.Lines, k.prints[site].format(w.slice(at+recordHeading, n-recordHeading)))
		} else {
			report.Dropped++
		}
		at += n
	}
	return report
}

func (w reportWords) fault(kernelOf func(dispatch uint32) *Shader) *Fault {
	const unknown = "a shader reported a fault"
	if cut := w.at(wordCutDispatch); cut != 0 { // any other fault may be only its effect
		fault := &Fault{Dispatch: cut - 1, Message: unknown}
		if k := kernelOf(fault.Dispatch); k != nil && k.cutMessage != "" {
			fault.Message = k.cutMessage
		}
		return fault
	}
	var chosen []uint32 // the earliest record, or one of a weightier kind from the same dispatch
	var kindChosen faultKind
	recordOf := func(kind faultKind) []uint32 { return w.slice(faultRecord(kind), faultRecordWords) }
	siteOf := func(kind faultKind) int { return int(w.at(wordFaultSites + int(kind))) }
	for kind := range faultKinds {
		record := recordOf(kind)
		if siteOf(kind) != 0 && (chosen == nil || record[faultOrder] < chosen[faultOrder] && record[faultDispatch] != chosen[faultDispatch]) {
			kindChosen, chosen = kind, record
		}
	}
	if chosen == nil {
		return nil
	}
	k := kernelOf(chosen[faultDispatch])
	describe := func(kind faultKind) string {
		if record := recordOf(kind); k != nil && uint(siteOf(kind)-1) < uint(len(k.faults)) {
			return k.faults[siteOf(kind)-1](record[faultValues:], threadName(record[faultInvocation:]))
		}
		return unknown
	}
	fault := &Fault{Dispatch: chosen[faultDispatch], Message: describe(kindChosen)}
	// Either can be the cause: threads that race on a loop's condition pass different numbers of barriers.
	if kindChosen == faultBarrier && siteOf(faultSharedRace) != 0 && recordOf(faultSharedRace)[faultDispatch] == fault.Dispatch {
		fault.Message += "; also " + describe(faultSharedRace)
	}
	return fault
}

// threadName names the thread whose gl_GlobalInvocationID the words start with.
func threadName(words []uint32) string { return "invocation " + tuple(words[:3], false) }
