package io.jmpi.compat.file;

import static io.jmpi.compat.base.Constants.MODE_CREATE;
import static io.jmpi.compat.base.Constants.MODE_EXCL;
import static io.jmpi.compat.base.Constants.MODE_RDONLY;
import static io.jmpi.compat.base.Constants.MODE_RDWR;
import static io.jmpi.compat.base.Constants.MODE_SEQUENTIAL;
import static io.jmpi.compat.base.Constants.MODE_WRONLY;
import static io.jmpi.compat.base.ErrorClass.ERR_ACCESS;
import static io.jmpi.compat.base.ErrorClass.ERR_AMODE;
import static io.jmpi.compat.base.ErrorClass.ERR_READ_ONLY;

import java.nio.file.StandardOpenOption;
import java.util.EnumSet;
import java.util.Set;

/** The bits that a file is opened with. */
record AccessMode(int bits) {
    private static final int DIRECTIONS = MODE_RDONLY | MODE_WRONLY | MODE_RDWR;

    AccessMode {
        if (Integer.bitCount(bits & DIRECTIONS) != 1) {
            throw ERR_AMODE.error(
                    "access mode " + bits + " needs exactly one of MODE_RDONLY, MODE_WRONLY and MODE_RDWR");
        }
        if ((bits & MODE_RDONLY) != 0 && (bits & (MODE_CREATE | MODE_EXCL)) != 0) {
            throw ERR_AMODE.error("MODE_RDONLY cannot create a file; use MODE_RDWR");
        }
        if ((bits & MODE_RDWR) != 0 && (bits & MODE_SEQUENTIAL) != 0) {
            throw ERR_AMODE.error("MODE_SEQUENTIAL goes one way; use MODE_RDONLY or MODE_WRONLY");
        }
    }

    boolean has(int bit) {
        return (bits & bit) != 0;
    }

    /** Only the rank that opens the file first can insist that it is new. */
    Set<StandardOpenOption> options(boolean first) {
        Set<StandardOpenOption> options = EnumSet.noneOf(StandardOpenOption.class);
        if (!has(MODE_WRONLY)) {
            options.add(StandardOpenOption.READ);
        }
        if (!has(MODE_RDONLY)) {
            options.add(StandardOpenOption.WRITE);
        }
        if (has(MODE_CREATE) && first) {
            options.add(has(MODE_EXCL) ? StandardOpenOption.CREATE_NEW : StandardOpenOption.CREATE);
        }
        return options;
    }

    void check(Direction direction) {
        if (direction == Direction.READ && has(MODE_WRONLY)) {
            throw ERR_ACCESS.error("the file was opened with MODE_WRONLY; use MODE_RDWR to read it");
        }
        if (direction == Direction.WRITE && has(MODE_RDONLY)) {
            throw ERR_READ_ONLY.error("the file was opened with MODE_RDONLY; use MODE_RDWR to change it");
        }
    }
}
