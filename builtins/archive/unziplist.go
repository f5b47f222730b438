package archive

import (
	"archive/zip"
	"fmt"
	"math"

	"github.com/vsh/vsh/internal/text/filemode"
)

func totalSizes(members []*zip.File) (packed, plain uint64) {
	for _, f := range members {
		packed, plain = packed+f.CompressedSize64, plain+f.UncompressedSize64
	}
	return packed, plain
}

// methodName returns how a member is packed: as stored says, or as deflated and a letter for the effort.
func methodName(f *zip.File, stored, deflated string) string {
	switch f.Method {
	case zip.Store:
		return stored
	case zip.Deflate:
		return deflated + string("NXFS"[f.Flags>>1&3])
	}
	return fmt.Sprintf("u%03d", f.Method)
}

func (z *unzipper) list(members []*zip.File) {
	out, verbose := z.p.Stdout, z.o.Has("v")
	if z.quiet < 2 && verbose {
		out.Println(" Length   Method    Size  Cmpr    Date    Time   CRC-32   Name\n--------  ------  ------- ---- ---------- ----- --------  ----")
	} else if z.quiet < 2 {
		out.Println("  Length      Date    Time    Name\n---------  ---------- -----   ----")
	}
	for _, f := range members {
		if when := zipTime(&f.FileHeader, z.zone).Format("2006-01-02 15:04"); verbose {
			out.Printf("%8d  %-7s%8d %3.0f%% %s %08x  %s\n", f.UncompressedSize64, methodName(f, "Stored", "Defl:"), f.CompressedSize64,
				math.Round(saving(f.CompressedSize64, f.UncompressedSize64)), when, f.CRC32, f.Name)
		} else {
			out.Printf("%9d  %s   %s\n", f.UncompressedSize64, when, f.Name)
		}
	}
	packed, plain := totalSizes(members)
	if n := len(members); z.quiet < 2 && verbose {
		out.Printf("--------          -------  ---%28s-------\n%8d         %8d %3.0f%%%28[1]s%[5]d file%s\n", "", plain, packed, math.Round(saving(packed, plain)), n, plural(n))
	} else if z.quiet < 2 {
		out.Printf("---------%21s-------\n%9d%21[1]s%[3]d file%s\n", "", plain, n, plural(n))
	}
}

// describe is the listing of zipinfo.
func (z *unzipper) describe(members []*zip.File, size int64) {
	if z.o.Has("l", "v", "t") {
		z.p.Unsupported("-Z with -" + z.o.Last("l", "v", "t"))
	}
	z.say("Zip file size: %d bytes, number of entries: %d\n", size, len(members))
	for _, f := range members {
		if !z.o.Has("1") {
			system, version := "fat", f.CreatorVersion&0xff
			if f.CreatorVersion>>8 == 3 {
				system = "unx"
			}
			z.p.Stdout.Printf("%s %2d.%d %s %8d b%c %s %s ", filemode.String(f.Mode()), version/10, version%10, system, f.UncompressedSize64,
				"-xlX"[min(1, len(f.Extra))+int(f.Flags>>2&2)], methodName(f, "stor", "def"), zipTime(&f.FileHeader, z.zone).Format("06-Jan-02 15:04"))
		}
		z.p.Stdout.Println(f.Name)
	}
	packed, plain := totalSizes(members)
	z.say("%d file%s, %d bytes uncompressed, %d bytes compressed:  %.1f%%\n", len(members), plural(len(members)), plain, packed, saving(packed, plain))
}
