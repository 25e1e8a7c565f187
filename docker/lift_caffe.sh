#!/bin/sh
# lift_caffe.sh FOLDER: copy this system's pycaffe, its Python and its libraries into FOLDER.
# FOLDER/python then runs on a newer system, under this one's own loader and C library.
set -eu
to=$1

mkdir -p "$to/bin" "$to/lib" "$to/shared"
cp -L /usr/bin/python3 "$to/bin/"
cp -L /lib64/ld-linux-x86-64.so.2 "$to/shared/"
# Links to outside these folders would dangle. One that dangles already is no loss.
tar -C /usr/lib -ch --ignore-failed-read $(cd /usr/lib && echo python3*) | tar -C "$to/lib" -x

# The NVIDIA driver's libraries are left out: the container runtime brings the host's.
{ echo /usr/bin/python3; find /usr/lib/python3* -name '*.so*'; } | xargs ldd 2>/dev/null \
  | awk '$2 == "=>" && $3 ~ /^\// && $1 !~ /^lib(cuda|nvidia-.*)\.so/ { print $3 }' \
  | sort -u | xargs cp -L -n -t "$to/shared"

cat > "$to/python" <<END
#!/bin/sh
export PYTHONHOME=$to PYTHONPATH=$to/lib/python3/dist-packages MPLBACKEND=Agg LC_ALL=C
exec $to/shared/ld-linux-x86-64.so.2 --library-path $to/shared $to/bin/python3 "\$@"
END
chmod +x "$to/python"
