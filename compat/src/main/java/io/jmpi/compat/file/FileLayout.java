package io.jmpi.compat.file;

import static io.jmpi.compat.base.ErrorClass.ERR_ARG;
import static io.jmpi.compat.base.ErrorClass.ERR_TYPE;
import static io.jmpi.compat.base.ErrorClass.ERR_UNSUPPORTED_DATAREP;

import io.jmpi.compat.data.TypeGeometry;
import io.jmpi.runtime.datatype.Layout;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.datatype.TypeMap;
import java.util.Locale;
import java.util.Set;

/**
 * The bytes of a file that a rank sees: copies of a type, one after another from a displacement on.
 *
 * @param unit the size of the elementary type, in which offsets count
 * @param bigEndian whether numbers are stored so, as {@code external32} has it, and not as in memory
 */
public record FileLayout(long displacement, long unit, TypeMap tile, boolean bigEndian) {
    static final FileLayout WHOLE = new FileLayout(0, 1, TypeMap.of(Primitive.BYTE), false);

    public static FileLayout of(long displacement, TypeGeometry elementary, TypeGeometry tile, String representation) {
        if (!Set.of("native", "internal", "external32").contains(representation.toLowerCase(Locale.ROOT))) {
            throw ERR_UNSUPPORTED_DATAREP.error(
                    "there is no data representation " + representation + "; give native, internal or external32");
        }
        if (displacement < 0 || tile.map().reach().start() < 0) {
            throw ERR_ARG.error("a view cannot start before its file; give displacements of 0 or more");
        }
        if (elementary.size() == 0 || tile.size() % elementary.size() != 0 || (tile.size() > 0 && tile.extent() <= 0)) {
            throw ERR_TYPE.error("a file type of size " + tile.size() + " and extent " + tile.extent()
                    + " is not made of elementary types of size " + elementary.size()
                    + "; derive it from the elementary type");
        }
        return new FileLayout(
                displacement, elementary.size(), tile.map(), representation.equalsIgnoreCase("external32"));
    }

    /** Converts a length in bytes to elementary types. */
    long unitsIn(long bytes) {
        if (bytes % unit != 0) {
            throw ERR_TYPE.error(bytes + " bytes are not a whole number of the view's elementary type of " + unit
                    + "; access whole ones");
        }
        return bytes / unit;
    }

    /** Where in the file an offset lies. */
    public long positionOf(long offset) {
        long[] position = {displacement};
        if (tile.layout().size() > 0) {
            walk(Math.multiplyExact(checkOffset(offset), unit), 1, (at, _, _) -> position[0] = at);
        }
        return position[0];
    }

    /** The first offset that lies at or beyond the end of a file. */
    long endOf(long fileSize) {
        long low = 0;
        long high = tile.layout().size() == 0
                ? 0
                : (Math.max(0, fileSize - displacement) / tile.extent() + 1)
                        * (tile.layout().size() / unit);
        while (low < high) {
            long middle = (low + high) >>> 1;
            if (positionOf(middle) < fileSize) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** Visits the runs in the file that hold {@code length} visible bytes, after {@code skip} of them. */
    void walk(long skip, long length, Layout.Visitor visitor) {
        long size = tile.layout().size();
        if (size == 0) {
            throw ERR_TYPE.error("this rank's view is empty; access a count of 0, or set another view");
        }
        tile.layout()
                .repeated(Math.ceilDiv(skip + length, size), tile.extent())
                .walk(displacement, skip, length, 0, visitor);
    }

    static long checkOffset(long offset) {
        if (offset < 0) {
            throw ERR_ARG.error("offset " + offset + " lies before the view; give 0 or more");
        }
        return offset;
    }
}
