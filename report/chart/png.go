package chart

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"math"

	"git.sr.ht/~sbinet/gg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// PNG draws the chart as a PNG image.
func (c *Chart) PNG() []byte { return encodePNG(c.image()) }

// image draws the chart on white, so every pixel is opaque.
func (c *Chart) image() *image.RGBA {
	const dpi = 144
	l := c.layOut(Wide)
	img := image.NewRGBA(image.Rect(0, 0, int(math.Round(l.width.Dots(dpi))), int(math.Round(l.height.Dots(dpi)))))
	// vgimg sets up its own context likewise, but on a copy of the image.
	context := gg.NewContextForRGBA(img)
	context.SetLineCapButt()
	context.InvertY()
	l.draw(draw.New(vgimg.NewWith(vgimg.UseImageWithContext(img, context), vgimg.UseDPI(dpi))))
	return img
}

// encodePNG encodes an opaque image. image/png tries five filters on every row, which takes longer than the
// drawing does. A chart's rows mostly repeat those above them, and compress as well with no filter.
func encodePNG(img *image.RGBA) []byte {
	const bitDepth, trueColourWithAlpha = 8, 6
	size := img.Rect.Size()
	header := binary.BigEndian.AppendUint32(nil, uint32(size.X))
	header = binary.BigEndian.AppendUint32(header, uint32(size.Y))
	header = append(header, bitDepth, trueColourWithAlpha, 0, 0, 0) // deflated, filtered by row, not interlaced

	// Nothing can fail: the level is valid, and a buffer takes every write.
	var pixels bytes.Buffer
	deflate, _ := zlib.NewWriterLevel(&pixels, zlib.BestSpeed)
	noFilter := []byte{0}
	for y := range size.Y {
		_, _ = deflate.Write(noFilter)
		_, _ = deflate.Write(img.Pix[y*img.Stride:][:4*size.X])
	}
	_ = deflate.Close()

	out := appendChunk([]byte("\x89PNG\r\n\x1a\n"), "IHDR", header)
	out = appendChunk(out, "IDAT", pixels.Bytes())
	return appendChunk(out, "IEND", nil)
}

func appendChunk(out []byte, kind string, data []byte) []byte {
	out = binary.BigEndian.AppendUint32(out, uint32(len(data)))
	start := len(out)
	out = append(append(out, kind...), data...)
	return binary.BigEndian.AppendUint32(out, crc32.ChecksumIEEE(out[start:]))
}
