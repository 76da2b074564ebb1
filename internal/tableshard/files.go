package tableshard

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"os"

	"github.com/admm/admm/internal/input"
)

// A fileChecksum identifies a file's content. It detects accidental changes, and is not cryptographic.
type fileChecksum struct {
	Path    string
	Content contentChecksum
	info    os.FileInfo
}

// A contentChecksum has two checksums, since processors compute both far faster than a hash.
type contentChecksum struct {
	Size             int64
	IEEE, Castagnoli uint32
}

// ChecksumFiles returns a checksum for each of paths. It reuses the entry of earlier for a file whose identity, size
// and modification time are unchanged.
func ChecksumFiles(ctx context.Context, paths []string, earlier []fileChecksum) ([]fileChecksum, error) {
	checksums := make([]fileChecksum, len(paths))
	copy(checksums, earlier)
	for i, path := range paths {
		info, err := statRegularFile(path)
		if err != nil {
			return nil, err
		}
		if was := checksums[i].info; was != nil && os.SameFile(was, info) && was.Size() == info.Size() &&
			was.ModTime().Equal(info.ModTime()) {
			continue
		}
		if err := input.ReadFile(ctx, path, func(content io.Reader) error {
			a, b := crc32.NewIEEE(), crc32.New(crc32.MakeTable(crc32.Castagnoli))
			size, err := io.Copy(io.MultiWriter(a, b), content)
			checksums[i] = fileChecksum{path, contentChecksum{size, a.Sum32(), b.Sum32()}, info}
			return err
		}); err != nil {
			return nil, err
		}
	}
	return checksums, nil
}

// ComputeDigest hashes the content checksums in order. The paths do not affect it.
func ComputeDigest(checksums []fileChecksum) [sha256.Size]byte {
	var text []byte
	for _, checksum := range checksums {
		text = fmt.Append(text, checksum.Content)
	}
	return sha256.Sum256(text)
}

func statRegularFile(path string) (os.FileInfo, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = input.Errorf(path, 0, "a worker reads its files more than once, so this must be a plain file")
	}
	return info, err
}

// PartitionFiles splits paths, in order, into count nonempty partitions of about equal size in bytes.
func PartitionFiles(paths []string, count int) (partitions [][]string, err error) {
	sizes, left := make([]int64, len(paths)), int64(0)
	for i, path := range paths {
		info, err := statRegularFile(path)
		if err != nil {
			return nil, err
		}
		sizes[i], left = info.Size(), left+info.Size()
	}
	for ; count > 1; count-- {
		end, size := 1, sizes[0]
		for ; end <= len(paths)-count && size+sizes[end]/2 < left/int64(count); end++ {
			size += sizes[end]
		}
		partitions, paths, sizes, left = append(partitions, paths[:end]), paths[end:], sizes[end:], left-size
	}
	return append(partitions, paths), nil
}
