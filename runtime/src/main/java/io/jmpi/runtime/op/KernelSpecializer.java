package io.jmpi.runtime.op;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.sys.NonBlocking;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A kernel class that is written once and loaded again, as a hidden class, for each {@link KernelSpec} that a program
 * uses.
 *
 * <p>C2 emits SIMD only where the operator, the lane type and the class of each segment are constants, and it compiles
 * a method once for all its callers. A loop shared between specs therefore runs many times slower as soon as it has
 * seen a few. Each copy has its own constants, profile and machine code, so no spec can slow another down.
 *
 * <p>Thread-safe. Finding a copy that exists takes no lock and allocates nothing.
 */
final class KernelSpecializer<K> {
    private record Copy(KernelSpec spec, Object kernel) {}

    private final Class<? extends K> template;
    private final Class<K> contract;
    private final @Nullable ReduceOp operator;
    private final ElementType element;
    private volatile Copy[] copies = {};

    KernelSpecializer(
            Class<? extends K> template, Class<K> contract, @Nullable ReduceOp operator, ElementType element) {
        this.template = template;
        this.contract = contract;
        this.operator = operator;
        this.element = element;
    }

    /** The kernel that reads segments like {@code source} and writes segments like {@code target}. */
    K copyFor(MemorySegment source, MemorySegment target) {
        Copy copy = find(source, target);
        return contract.cast((copy != null ? copy : define(source, target)).kernel());
    }

    private @Nullable Copy find(MemorySegment source, MemorySegment target) {
        for (Copy copy : copies) {
            if (copy.spec().source().isInstance(source) && copy.spec().target().isInstance(target)) {
                return copy;
            }
        }
        return null;
    }

    private synchronized Copy define(MemorySegment source, MemorySegment target) {
        Copy copy = find(source, target);
        if (copy == null) {
            KernelSpec spec = new KernelSpec(operator, element, KernelSpec.kindOf(source), KernelSpec.kindOf(target));
            copy = new Copy(spec, instantiate(spec));
            Copy[] grown = Arrays.copyOf(copies, copies.length + 1);
            grown[copies.length] = copy;
            copies = grown;
        }
        return copy;
    }

    private Object instantiate(KernelSpec spec) {
        assert NonBlocking.mayBlock("loading a reduction kernel");
        String file = template.getSimpleName() + ".class";
        try (InputStream code = Objects.requireNonNull(template.getResourceAsStream(file), file)) {
            return MethodHandles.lookup()
                    .defineHiddenClassWithClassData(code.readAllBytes(), spec, true)
                    .lookupClass()
                    .getDeclaredConstructor()
                    .newInstance();
        } catch (IOException | ReflectiveOperationException e) {
            throw new LinkageError("cannot load " + file + " for " + spec, e);
        }
    }
}
