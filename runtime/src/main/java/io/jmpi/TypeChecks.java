package io.jmpi;

import io.jmpi.runtime.datatype.TypeMap;

/** To be deleted once its callers use NamedType. */
final class TypeChecks {
    private TypeChecks() {}

    static TypeMap elementsOf(Datatype type, long count) {
        return type.named.times(count);
    }
}
