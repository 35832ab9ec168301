package io.jmpi.compat.data;

import static java.util.Objects.requireNonNull;

import io.jmpi.Datatype;
import io.jmpi.runtime.datatype.Layout;
import io.jmpi.runtime.datatype.Primitive;
import io.jmpi.runtime.datatype.TypeMap;
import io.jmpi.runtime.spi.RuntimeAccess;
import java.util.ArrayList;
import java.util.List;

/** Makes datatypes for messages that end inside an element of a derived type, as MPI allows. */
public final class Prefixes {
    private Prefixes() {}

    /** A type of bytes whose one element is the first {@code length} bytes of a message of another type. */
    static Datatype firstBytes(TypeMap element, long length) {
        return first(element, length, Primitive.BYTE);
    }

    /** A type whose whole elements are the first {@code length} bytes of consecutive elements of {@code type}. */
    public static Datatype leading(Datatype type, long length) {
        TypeMap map = RuntimeAccess.mapOf(type);
        return length % type.byteSize() == 0 ? type : first(map, length, requireNonNull(map.primitive()));
    }

    /** The part of the last element is described as values of {@code unit}. */
    private static Datatype first(TypeMap element, long length, Primitive unit) {
        long whole = length / element.layout().size();
        long rest = length % element.layout().size();
        List<TypeMap> parts = new ArrayList<>(List.of(element.times(whole)));
        if (rest > 0) {
            element.layout().walk(whole * element.extent(), 0, rest, 0, (start, _, bytes) -> {
                TypeMap.Range range = new TypeMap.Range(start, start + bytes);
                parts.add(new TypeMap(new Layout.Run(start, bytes), unit, range, range, unit.partBytes, false));
            });
        }
        return RuntimeAccess.derive("of the first " + length + " bytes of a type", TypeMap.concatenate(parts));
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
