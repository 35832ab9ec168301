package io.jmpi.it.device.flags;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a {@link Front} saw at the C boundary, in order.
 *
 * @param registrations every attempt, the refused ones too
 * @param closed the serial numbers of the registrations that were closed
 * @param transfers the data calls whose local buffer was an accelerator's memory or a dmabuf
 * @param violations the rules of libfabric that were broken
 */
public record Journal(
        List<Registered> registrations, Set<Long> closed, List<Transfer> transfers, List<String> violations) {
    // From libfabric's headers, and on purpose not from the product's constants.
    public static final long FI_MR_DMABUF = 1L << 40;
    public static final long FI_HMEM_HOST_ALLOC = 1L << 45;
    public static final long FI_HMEM_DEVICE_ONLY = 1L << 46;

    /**
     * One call of {@code fi_mr_regattr}.
     *
     * @param readable whether a peer that has its key may read it
     * @param writable whether such a peer may write it
     * @param fd -1 for a registration by address
     * @param result 0, or a negative error number
     */
    public record Registered(
            long serial,
            String provider,
            int iface,
            long device,
            long flags,
            boolean readable,
            boolean writable,
            long address,
            long length,
            int fd,
            long offset,
            long base,
            int result) {
        public boolean byDmabuf() {
            return (flags & FI_MR_DMABUF) != 0;
        }

        public boolean succeeded() {
            return result == 0;
        }
    }

    /**
     * One local buffer of a data call.
     *
     * @param operation send, receive, write, read or atomic
     * @param serial that of its registration, or 0 if it came without a descriptor
     * @param ipc whether the shm provider would hand it over by the driver's IPC
     */
    public record Transfer(String operation, long address, long length, long serial, boolean ipc) {}

    static Journal parse(String text) {
        Journal journal = new Journal(new ArrayList<>(), new HashSet<>(), new ArrayList<>(), new ArrayList<>());
        text.lines().map(line -> line.split(" ", 2)).forEach(event -> journal.add(event[0], event[1]));
        return journal;
    }

    private void add(String event, String details) {
        switch (event) {
            case "register" -> registrations.add(new Fields(details).registered());
            case "close" -> closed.add(new Fields(details).number("serial"));
            case "transfer" -> transfers.add(new Fields(details).transfer());
            case "violation" -> violations.add(details);
            default -> throw new AssertionError("The front wrote an unknown event: " + event + " " + details);
        }
    }

    /** The attempts that overlap a range. */
    public List<Registered> registrationsOf(long address, long length) {
        return registrations.stream()
                .filter(each -> each.address < address + length && address < each.address + each.length)
                .toList();
    }

    /** The transfers that overlap a range. */
    public List<Transfer> transfersOf(long address, long length) {
        return transfers.stream()
                .filter(each -> each.address < address + length && address < each.address + each.length)
                .toList();
    }

    /** The registrations that succeeded and have not been closed. */
    public List<Registered> open() {
        return registrations.stream()
                .filter(each -> each.succeeded() && !closed.contains(each.serial))
                .toList();
    }

    private static final class Fields {
        private final Map<String, String> values = new HashMap<>();

        Fields(String details) {
            for (String field : details.split(" ")) {
                String[] nameAndValue = field.split("=");
                values.put(nameAndValue[0], nameAndValue[1]);
            }
        }

        long number(String name) {
            return Long.parseLong(values.get(name));
        }

        Registered registered() {
            return new Registered(
                    number("serial"),
                    values.get("provider"),
                    (int) number("iface"),
                    number("device"),
                    number("flags"),
                    number("readable") != 0,
                    number("writable") != 0,
                    number("address"),
                    number("length"),
                    (int) number("fd"),
                    number("offset"),
                    number("base"),
                    (int) number("result"));
        }

        Transfer transfer() {
            return new Transfer(
                    values.get("operation"), number("address"), number("length"), number("serial"), number("ipc") != 0);
        }
    }
}
