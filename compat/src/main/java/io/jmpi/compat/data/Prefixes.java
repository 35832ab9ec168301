package io.jmpi.compat.data;

import static io.jmpi.runtime.spi.RuntimeAccess.RUNTIME;

import io.jmpi.Datatype;
import io.jmpi.runtime.datatype.Layout;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.datatype.TypeMap;
import java.util.ArrayList;
import java.util.List;

/** Makes datatypes for messages that end inside an element of a derived type, as MPI allows. */
final class Prefixes {
    private Prefixes() {}

    /** A type of bytes whose one element is the first {@code length} bytes of a message of another type. */
    static Datatype firstBytes(TypeMap element, long length) {
        long size = element.layout().size();
        long whole = length / size;
        List<TypeMap> parts = new ArrayList<>(List.of(element.times(whole)));
        TypeMap oneByte = TypeMap.of(Primitive.BYTE);
        if (length % size > 0) {
            element.layout()
                    .walk(
                            whole * element.extent(),
                            0,
                            length % size,
                            0,
                            (offset, _, bytes) -> parts.add(oneByte.times(bytes).shifted(offset)));
        }
        return RUNTIME.derive("of the first " + length + " bytes of a type", TypeMap.concatenate(parts));
    }

    /** How many bytes of a message of one element come before the first that lies at or beyond {@code end}. */
    static long bytesBefore(TypeMap element, long end) {
        Layout layout = element.layout();
        long[] fitting = {layout.size()};
        layout.walk(0, 0, layout.size(), 0, (offset, packed, length) -> {
            if (offset + length > end) {
                fitting[0] = Math.min(fitting[0], packed + Math.max(0, end - offset));
            }
        });
        return fitting[0];
    }
}
