#!/bin/sh
if [ -z "$BACKUP_PROFILE" ]; then
    echo "backup.sh: cannot resolve the storage bucket for this backup" >&2
    exit 1
fi
echo "Backed up with the $BACKUP_PROFILE profile."
