package connector

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

var errDiffers = errors.New("the content differs")

// Pipe turns the body into a reader. Stop ends the stream, waits for it, and returns its error.
func (b Body) Pipe() (_ io.ReadCloser, stop func() error) {
	reader, writer := io.Pipe()
	done := make(chan error, 1)
	go func() {
		buffer := bufio.NewWriterSize(writer, 128<<10)
		_, err := b.WriteTo(buffer)
		if err == nil {
			err = buffer.Flush()
		}
		_ = writer.CloseWithError(err)
		done <- err
	}()
	return reader, func() error {
		_ = reader.Close()
		return <-done
	}
}

// Equals reports whether r holds exactly the body.
func (b Body) Equals(r io.Reader) (bool, error) {
	c := comparer{other: r, buffer: make([]byte, 64<<10)}
	_, err := b.WriteTo(&c)
	if c.differs {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	// The reader must have nothing more.
	_, err = io.ReadFull(r, c.buffer[:1])
	if err == io.EOF {
		return true, nil
	}
	return false, err
}

// comparer checks what is written to it against the next bytes of another reader.
type comparer struct {
	other   io.Reader
	buffer  []byte
	differs bool
}

func (c *comparer) Write(p []byte) (int, error) {
	for done := 0; done < len(p); {
		n, err := c.other.Read(c.buffer[:min(len(p)-done, len(c.buffer))])
		c.differs = !bytes.Equal(c.buffer[:n], p[done:done+n]) || err == io.EOF && done+n < len(p)
		if c.differs {
			return done, errDiffers
		}
		if err != nil && err != io.EOF {
			return done, err
		}
		done += n
	}
	return len(p), nil
}
