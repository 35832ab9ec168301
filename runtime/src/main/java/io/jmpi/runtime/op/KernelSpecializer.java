package io.jmpi.runtime.op;

import io.jmpi.accelerator.ElementType;
import io.jmpi.accelerator.ReduceOp;
import io.jmpi.sys.NonBlocking;
import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.List;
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
    private final Class<K> contract;
    private final Class<? extends K> arrayTemplate;
    private final @Nullable Class<? extends K> vectorTemplate;
    private final @Nullable ReduceOp operator;
    private final ElementType element;
    private volatile List<TieredKernel<K>> kernels = List.of();

    KernelSpecializer(
            Class<K> contract,
            Class<? extends K> arrayTemplate,
            @Nullable Class<? extends K> vectorTemplate,
            @Nullable ReduceOp operator,
            ElementType element) {
        this.contract = contract;
        this.arrayTemplate = arrayTemplate;
        this.vectorTemplate = vectorTemplate;
        this.operator = operator;
        this.element = element;
    }

    /** The kernel that reads segments like {@code source} and writes segments like {@code target}. */
    TieredKernel<K> kernelFor(MemorySegment source, MemorySegment target) {
        TieredKernel<K> kernel = find(source, target);
        return kernel != null ? kernel : define(source, target);
    }

    K withArrays(KernelSpec spec) {
        return contract.cast(instantiate(arrayTemplate, spec));
    }

    /** Returns null if there is no such kernel, or this JVM would run it slowly. */
    @Nullable
    K withVectors(KernelSpec spec) {
        return vectorTemplate != null && VectorSupport.isPresent()
                ? contract.cast(instantiate(vectorTemplate, spec))
                : null;
    }

    private @Nullable TieredKernel<K> find(MemorySegment source, MemorySegment target) {
        List<TieredKernel<K>> known = kernels;
        for (int i = 0; i < known.size(); i++) {
            KernelSpec spec = known.get(i).spec;
            if (spec.source().isInstance(source) && spec.target().isInstance(target)) {
                return known.get(i);
            }
        }
        return null;
    }

    private synchronized TieredKernel<K> define(MemorySegment source, MemorySegment target) {
        TieredKernel<K> kernel = find(source, target);
        if (kernel == null) {
            KernelSpec spec = new KernelSpec(operator, element, KernelSpec.kindOf(source), KernelSpec.kindOf(target));
            kernel = new TieredKernel<>(this, spec);
            List<TieredKernel<K>> grown = new ArrayList<>(kernels);
            grown.add(kernel);
            kernels = grown;
        }
        return kernel;
    }

    private static Object instantiate(Class<?> template, KernelSpec spec) {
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
