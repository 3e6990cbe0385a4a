package sqlite

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"formwork/internal/store"
	"formwork/internal/store/quickjson"
)

// An entry of a log is one commit: the mark, the body's CRC-32C, and the body. That is a
// part, and holds three for each write: bucket, id and record, which is empty for a deletion.
// A part is its size and then its bytes. Numbers have four bytes, little end first.
const (
	entryMark  = "\xff\xfefw" // no text holds it
	numberSize = 4
	headerSize = len(entryMark) + 2*numberSize
)

// extent is where a record lies. Its size is zero for a deletion.
type extent struct {
	start, size int
	sum         uint32
}

// extentOf returns the extent of a record that ends at an offset.
func extentOf(key store.Key, record []byte, end int) extent {
	return extent{end - len(record), len(record), recordSum(key, record)}
}

func (e extent) from(start int) extent { return extent{start + e.start, e.size, e.sum} }

func checksum(body []byte) uint32 { return crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)) }

// recordSum goes with a record from its commit into the table, and is checked whenever it is read.
func recordSum(key store.Key, record []byte) uint32 {
	return crc32.Update(checksum([]byte(key.Bucket+"\x00"+key.ID+"\x00")), crc32.MakeTable(crc32.Castagnoli), record)
}

// entryWriter makes entries. Each, with its extents, is good until the next.
type entryWriter struct {
	encoder quickjson.Encoder
	buffer  []byte
	extents []extent
}

func (w *entryWriter) encode(writes []store.Write) (entry []byte, err error) {
	entry, w.extents = append(append(w.buffer[:0], entryMark...), make([]byte, 2*numberSize)...), w.extents[:0]
	for _, write := range writes {
		if cap(entry)-len(entry) < len(entry)/8 {
			entry = slices.Grow(entry, len(entry)) // append alone would copy a large entry many times over
		}
		entry = appendPart(appendPart(appendPart(entry, write.Key.Bucket), write.Key.ID), "")
		start := len(entry)
		if !write.IsDelete() {
			if entry, err = w.encoder.Append(entry, write.Record); err != nil {
				return nil, err
			}
		}
		binary.LittleEndian.PutUint32(entry[start-numberSize:], uint32(len(entry)-start))
		w.extents = append(w.extents, extentOf(write.Key, entry[start:], len(entry)))
	}
	if len(entry) > math.MaxInt32 {
		return nil, fmt.Errorf("one commit has %d bytes", len(entry))
	}
	binary.LittleEndian.PutUint32(entry[len(entryMark):], checksum(entry[headerSize:]))
	binary.LittleEndian.PutUint32(entry[headerSize-numberSize:], uint32(len(entry)-headerSize))
	const largestKept = logLimit
	if cap(entry) <= largestKept {
		w.buffer = entry
	}
	return entry, nil
}

func appendPart(out []byte, text string) []byte {
	return append(binary.LittleEndian.AppendUint32(out, uint32(len(text))), text...)
}

// cutPart returns no part if data is too short for one.
func cutPart(data []byte) (part, rest []byte) {
	if len(data) < numberSize || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-numberSize) {
		return nil, nil
	}
	end := numberSize + int(binary.LittleEndian.Uint32(data))
	return data[numberSize:end], data[end:]
}

// bodyOf returns the body of the entry at the start of data, or nil if no whole one is there.
func bodyOf(data []byte) []byte {
	if len(data) < headerSize || !bytes.HasPrefix(data, []byte(entryMark)) {
		return nil
	}
	body, _ := cutPart(data[headerSize-numberSize:])
	if len(body) == 0 || checksum(body) != binary.LittleEndian.Uint32(data[len(entryMark):]) {
		return nil
	}
	return body
}

// eachWrite visits the writes of a body, with their places in its entry.
func eachWrite(body []byte, visit func(store.Key, extent)) {
	for rest := body; len(rest) > 0; {
		var bucket, id, record []byte
		bucket, rest = cutPart(rest)
		id, rest = cutPart(rest)
		record, rest = cutPart(rest)
		key := store.Key{Bucket: string(bucket), ID: string(id)}
		visit(key, extentOf(key, record, headerSize+len(body)-len(rest)))
	}
}
