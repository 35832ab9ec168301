package io.jmpi.train;

import io.jmpi.MpiBuffer;
import io.jmpi.accelerator.Accelerator;
import io.jmpi.accelerator.CopyKernel;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Copies the gradients of a bucket into one buffer, and back. */
final class Packer {
    private final MpiBuffer fused;

    /** Null if that buffer is the host's. Otherwise the gradients must lie on this device too. */
    private final @Nullable Accelerator device;

    /** Without one, the driver copies each gradient. */
    private final @Nullable CopyKernel kernel;

    Packer(MpiBuffer fused, @Nullable Accelerator device, @Nullable CopyKernel kernel) {
        this.fused = fused;
        this.device = device;
        this.kernel = kernel;
    }

    /** Returns the bytes that hold them. */
    MpiBuffer pack(List<MpiBuffer> gradients) {
        return fused.slice(0, copy(gradients, true));
    }

    void unpack(List<MpiBuffer> gradients) {
        var _ = copy(gradients, false);
    }

    private long copy(List<MpiBuffer> gradients, boolean packs) {
        if (device != null) {
            return copyOn(device, gradients, packs);
        }
        long position = 0;
        for (MpiBuffer gradient : gradients) {
            position = packs ? gradient.packInto(fused, position) : gradient.unpackFrom(fused, position);
        }
        return position;
    }

    private long copyOn(Accelerator holder, List<MpiBuffer> gradients, boolean packs) {
        try (DeviceWork work = new DeviceWork()) {
            List<CopyKernel.Copy> copies = new ArrayList<>();
            long start = work.use(fused);
            long position = 0;
            for (MpiBuffer gradient : gradients) {
                long bytes = gradient.byteSize();
                long own = work.use(gradient);
                long packed = start + position;
                if (bytes > 0) {
                    copies.add(new CopyKernel.Copy(packs ? packed : own, packs ? own : packed, bytes));
                }
                position += bytes;
            }
            if (kernel == null) {
                copies.forEach(copy -> work.add(holder.startCopy(copy.to(), copy.from(), copy.bytes())));
            } else if (!copies.isEmpty()) {
                work.add(kernel.start(copies));
            }
            return position;
        }
    }
}
